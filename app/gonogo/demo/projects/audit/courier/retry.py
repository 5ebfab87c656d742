import random
import time


def delay_s(attempt, base_s=0.5, max_delay_s=8.0, rng=random):
    """Exponential backoff with jitter."""
    capped = min(base_s * 2**attempt, max_delay_s)
    return capped * rng.uniform(0.5, 1.5)


def retry(action, attempts=4, sleep=time.sleep):
    for attempt in range(attempts):
        try:
            return action()
        except TimeoutError:
            if attempt == attempts - 1:
                raise
            sleep(delay_s(attempt))
