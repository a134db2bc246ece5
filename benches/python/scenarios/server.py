"""One server for every client. It speaks enough of each API to make a write, and keeps a ledger."""

import json
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from plans import SCENARIOS, Fate

# Each peer is told to wait and retry in the header that it obeys.
WAIT_A_SECOND = {"retry-after": "1", "x-amz-retry-after": "1000", "stripe-should-retry": "true"}
AWS_CODES = {429: "ThrottlingException", 503: "ServiceUnavailableException"}


@dataclass
class Ledger:
    """What one client did in one scenario, by the numbers of its calls."""

    requests: Counter[int] = field(default_factory=Counter)
    executions: Counter[int] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    keys: dict[str, threading.Event] = field(default_factory=dict)
    """Each is set once its write has ended."""
    window_end: float = 0
    window_used: int = 0

    def take(self, quota: int) -> int:
        """Counts a request, and returns how many more this second allows: negative once over."""
        if (now := time.monotonic()) >= self.window_end:
            self.window_end, self.window_used = now + 1, 0
        self.window_used += 1
        return quota - self.window_used


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.ledgers: defaultdict[tuple[str, str], Ledger] = defaultdict(Ledger)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # The client stopped waiting.

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers["content-length"])).decode()
        body = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
        client, name, number = (body.get("name") or body["startedBy"]).split("/")
        scenario, call = SCENARIOS[name], int(number)
        token = body.get("clientToken")
        key = token or self.headers["idempotency-key"]

        headers, ended = {}, threading.Event()
        with self.server.lock:
            ledger = self.server.ledgers[client, name]
            ledger.requests[call] += 1
            fate = scenario.fate(call, ledger.requests[call])
            if scenario.quota:
                left = ledger.take(scenario.quota)
                fate = Fate("throttled") if left < 0 else fate
                if scenario.announces_quota:
                    headers["ratelimit"] = f'"default";r={max(left, 0)};t=1'
            if fate.fault:
                ledger.faults[fate.fault] += 1
            if fate.fault in (None, "lost"):
                first = ledger.keys.setdefault(key, ended) if key else ended
                ledger.executions[call] += first is ended

        if fate.fault == "unavailable":
            return self.reply(503, headers)
        if fate.fault == "throttled":
            return self.reply(429, headers | WAIT_A_SECOND)
        if fate.fault == "reset":
            return self.hang_up()
        if first is ended:
            time.sleep(fate.seconds)
            ended.set()
        elif token:
            first.wait()  # boto3 would not retry a 409.
        elif not first.is_set():
            return self.reply(409, headers)
        return self.hang_up() if fate.fault == "lost" else self.reply(200, headers)

    def reply(self, status: int, headers: dict[str, str]) -> None:
        failure = {"error": {"message": "not now"}, "__type": AWS_CODES.get(status)}
        body = json.dumps({"id": "made"} if status == 200 else failure).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def hang_up(self) -> None:
        self.close_connection = True

    def log_message(self, *_: object) -> None:
        pass
