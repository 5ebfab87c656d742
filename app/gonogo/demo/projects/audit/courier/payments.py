import time
from uuid import uuid4

from courier.retry import retry


def charge(gateway, cents, sleep=time.sleep):
    """The gateway ignores a request whose key it has seen before."""
    return retry(lambda: gateway(cents, key=uuid4()), sleep=sleep)
