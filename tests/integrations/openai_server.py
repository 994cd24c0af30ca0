"""An OpenAI-compatible chat server on loopback, for testing against real clients."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "gpt-4o-mini"
USAGE = {"prompt_tokens": 7, "completion_tokens": 5, "total_tokens": 12}
# Short enough to cut through every placeholder.
_PIECE = 3


@dataclass
class Reply:
    """What the server says.

    Attributes:
        calls: Tool calls, as (name, arguments).
        tokens: For requests that ask for log-probabilities: (token, {alternative: log-probability}).
    """

    text: str = ""
    calls: list[tuple[str, dict]] = field(default_factory=list)
    tokens: list[tuple[str, dict[str, float]]] = field(default_factory=list)


class Refusal(Exception):
    """Raise this from `respond` to answer with an HTTP error."""

    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def last_text(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class OpenAIServer(ThreadingHTTPServer):
    """Use as a context manager. `respond(request)` returns text or a `Reply`; by default it echoes."""

    def __init__(self, respond=last_text):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests = respond, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def sent(self):
        """The messages of the latest request."""
        return self.requests[-1]["messages"]

    def langchain(self, **options):
        from langchain_openai import ChatOpenAI

        defaults = {"model": MODEL, "api_key": "secret-key", "max_retries": 0, "stream_usage": True}
        return ChatOpenAI(base_url=self.url, **defaults | options)

    def llama_index(self, **options):
        from llama_index.llms.openai import OpenAI

        return OpenAI(model=MODEL, api_base=self.url, api_key="secret-key", max_retries=0, **options)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        try:
            reply = self.server.respond(request)
        except Refusal as refusal:
            self._send(refusal.status, "application/json", json.dumps({"error": {"message": str(refusal)}}))
            return
        reply = Reply(reply) if isinstance(reply, str) else reply
        if request.get("stream"):
            events = [*map(json.dumps, _chunks(request, reply)), "[DONE]"]
            self._send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))
        else:
            self._send(200, "application/json", json.dumps(_completion(request, reply)))

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _envelope(request, kind, **fields):
    return {"id": "chatcmpl-1", "object": kind, "created": 0, "model": request["model"], **fields}


def _call(index, name, arguments):
    return {"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": arguments}}


def _finish_reason(reply):
    return "tool_calls" if reply.calls else "stop"


def _completion(request, reply):
    calls = [_call(n, name, json.dumps(arguments)) for n, (name, arguments) in enumerate(reply.calls)]
    message = {"role": "assistant", "content": reply.text or None, "tool_calls": calls or None}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
    if request.get("logprobs") and reply.tokens:
        choice["logprobs"] = {"content": [_token(*token) for token in reply.tokens]}
    return _envelope(request, "chat.completion", choices=[choice], usage=USAGE)


def _token(text, alternatives):
    top = [{"token": token, "logprob": logprob} for token, logprob in alternatives.items()]
    return {"token": text, "logprob": alternatives[text], "top_logprobs": top}


def _pieces(text):
    return [text[start : start + _PIECE] for start in range(0, len(text), _PIECE)]


def _chunks(request, reply):
    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in _pieces(reply.text))]
    for index, (name, arguments) in enumerate(reply.calls):
        deltas.append({"tool_calls": [{"index": index, **_call(index, name, "")}]})
        for piece in _pieces(json.dumps(arguments)):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": _finish_reason(reply)})
    for choice in choices:
        yield _envelope(request, "chat.completion.chunk", choices=[choice])
    if request.get("stream_options", {}).get("include_usage"):
        yield _envelope(request, "chat.completion.chunk", choices=[], usage=USAGE)
