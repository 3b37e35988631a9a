"""Serving one bank to one person, on this machine alone."""

import logging
import secrets
import socket
import webbrowser
from contextlib import suppress
from importlib import import_module
from threading import Thread

from waitress.server import create_server

from itembank.actor import local_user
from itembank.bank.facade import Bank
from itembank.errors import Conflict
from itembank.formats.files import MOST_BYTES
from itembank.web.app import create_app
from itembank.web.visit import Site

_LOOPBACK = "127.0.0.1"


def serve(location: str, *, port: int = 0, browser: bool = True, read_only: bool = False) -> None:
    bank = Bank(location).for_a_meeting() if read_only else Bank(location)
    try:
        listening = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = f"Port {port} could not be opened: {error.strerror}."
        raise Conflict(cause, remedy="Give another, or none.") from None
    site = Site(
        bank, local_user(), listening.getsockname()[1], secrets.token_urlsafe(32), read_only
    )
    server = create_server(
        create_app(site), sockets=[listening], threads=8, max_request_body_size=2 * MOST_BYTES
    )
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    address = f"http://{_LOOPBACK}:{site.port}/?token="
    print(f"Serving {bank.name} until Ctrl+C. Open {address}{site.token}", flush=True)
    # Loading the library that draws would otherwise hold up the first figure.
    Thread(target=import_module, args=["itembank.reports.illustrating"], daemon=True).start()
    if browser:
        # Other users of the machine can see the command that starts a browser.
        site.tickets.add(ticket := secrets.token_urlsafe(32))
        Thread(target=webbrowser.open, args=[address + ticket], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
