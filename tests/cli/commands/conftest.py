from tests.support.command import gonogo  # noqa: F401
