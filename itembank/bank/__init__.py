"""The use cases. `Bank` is the public interface to all of them."""

from itembank.bank.facade import Bank

__all__ = ["Bank"]
