"""Who is taken to be acting, where the caller does not say."""

import getpass
import os


def local_user() -> str:
    try:
        return os.environ.get("ITEMBANK_USER") or getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
