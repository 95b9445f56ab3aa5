"""A model server on the loopback that saves each prompt, and waits for someone to write the reply.

    python benchmarks/relay.py FOLDER [--port N]
    suitesmith write cart.py --out test_cart.py --model cart --endpoint http://127.0.0.1:N/v1

The second request to the model `cart` is saved as `cart-2.prompt.md`, and answered with
`cart-2.reply.md` once that exists. Write it under another name and rename it, so that it is whole.
A prompt that was saved before gets the same reply again, so a finished run can be replayed.
"""

import argparse
import contextlib
import itertools
import json
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Relay(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, folder, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.endpoint = folder, f"http://127.0.0.1:{self.server_port}/v1"

    def reply_to(self, model, prompt):
        for number in itertools.count(1):
            saved = self.folder / f"{re.sub(r'[^a-zA-Z0-9_-]', '_', model)}-{number}.prompt.md"
            if not saved.exists():
                saved.write_text(prompt)
            if saved.read_text() == prompt:
                break
        reply = saved.with_name(saved.name.replace(".prompt.", ".reply."))
        while not reply.exists():
            time.sleep(1)
        return reply.read_text()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path != "/v1/chat/completions":
            return self.send_error(404)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "\n\n".join(f"[{m['role']}]\n{m['content']}" for m in request["messages"]) + "\n"
        is_probe = "Reply with the one word OK" in prompt[:50]  # It finds out what a server takes.
        reply = "OK" if is_probe else self.server.reply_to(request["model"], prompt)
        message = {"role": "assistant", "content": reply}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):  # The client lost patience, and will ask again.
            self.wfile.write(body)
        return None

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=0)
    args = parser.parse_args()
    with Relay(args.folder, args.port) as relay:
        print(relay.endpoint, flush=True)
        relay.serve_forever()


if __name__ == "__main__":
    main()
