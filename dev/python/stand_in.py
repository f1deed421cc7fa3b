"""A model server that speaks OpenAI's chat API, for the tests of the site and of the chart."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

TRIAL = "Reply with the word OK."


@dataclass
class Reply:
    text: str
    finish: str = "stop"
    status: int = 200


def serve(host: str, answer: Callable[[str, str], Reply]) -> str:
    """Gives its address. `answer` takes a model and a prompt, and never sees a trial."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send(404, {})

        def do_POST(self) -> None:
            call = json.loads(self.rfile.read(int(self.headers["content-length"])))
            model, prompt = call["model"], call["messages"][-1]["content"]
            reply = Reply("OK") if prompt.startswith(TRIAL) else answer(model, prompt)
            if reply.status != 200:
                return self.send(reply.status, {"error": {"message": reply.text}})
            message = {"role": "assistant", "content": reply.text}
            usage = {
                "prompt_tokens": len(prompt) // 4,
                "completion_tokens": len(reply.text) // 4 + 1,
            }
            choices = [{"message": message, "finish_reason": reply.finish}]
            self.send(200, {"model": model, "choices": choices, "usage": usage})

        def send(self, status: int, body: object) -> None:
            data = json.dumps(body).encode()
            # The tests kill callers.
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

    server = Server((host, 0), Handler)
    Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{host}:{server.server_port}/v1"
