"""An HTTP server on loopback that keeps its requests, and can be told to misbehave."""

import json
import threading
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG, CUT, CUT_IN_BODY, DRIP = "hang", "cut", "cut in body", "drip"


class Request(NamedTuple):
    path: str
    headers: Message
    body: dict


class Response(NamedTuple):
    status: int
    body: object
    """A string goes as it is, anything else as JSON."""
    headers: tuple = ()


class Server(ThreadingHTTPServer):
    """`answer` takes a request and gives a response. `faults` replace it, by the number of the request from 1."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests = []
        self.faults = {}
        self.answer = None
        self.closing = threading.Event()
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def always(self, response):
        self.answer = lambda request: response

    def respond_to(self, request):
        with self.lock:
            self.requests.append(request)
            fault = self.faults.get(len(self.requests))
        return fault or self.answer(request)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = self.server.respond_to(Request(self.path, self.headers, body))
        try:
            self._send(response)
        except ConnectionError:
            self.close_connection = True

    def _send(self, response):
        if response == HANG:
            self.server.closing.wait()
        elif response in (CUT_IN_BODY, DRIP):
            self._start(200, 100_000, ())
            self.wfile.write(b'{"candidates": [')
            while response == DRIP and not self.server.closing.wait(0.02):
                self.wfile.write(b" ")
        elif response != CUT:
            data = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            self._start(response.status, len(data), response.headers)
            self.wfile.write(data)

    def _start(self, status, length, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": length, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass
