"""An S3 server on loopback that answers as it is told to: with an error, slowly, or not at all."""

import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

STALL = "stall"
STALL_IN_BODY = "stall in the body"


class FaultyS3(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects, self.parts = {}, {}
        self.faults = {}
        """By method: a stall, or a status with S3's code for it."""
        self.delay_s = 0
        """How long it takes to receive an object's bytes, or to send them."""
        self.sound_reads = 0
        """How many GETs are answered before their fault sets in."""
        self.refuses_conditions, self.refused_conditions = False, 0
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def environment(self):
        # With no keys given, the client would ask the cloud's metadata service for some.
        keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
        return keys | {"AWS_ENDPOINT": f"http://127.0.0.1:{self.server_port}", "AWS_ALLOW_HTTP": "true"}

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        url, fault = urlsplit(self.path), self.server.faults.get(self.command)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command == "GET" and self.server.sound_reads:
            self.server.sound_reads, fault = self.server.sound_reads - 1, None
        if self.command in ("GET", "PUT"):
            time.sleep(self.server.delay_s)
        if self.server.refuses_conditions and ("If-None-Match" in self.headers or "If-Match" in self.headers):
            self.server.refused_conditions, fault = self.server.refused_conditions + 1, (501, "NotImplemented")
        if fault == STALL:
            self.server.closing.wait()
        elif isinstance(fault, tuple):
            self.send(fault[0], f"<Error><Code>{fault[1]}</Code></Error>".encode())
        else:
            self.serve(unquote(url.path), parse_qs(url.query, keep_blank_values=True), body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def serve(self, path, query, body):
        objects, parts = self.server.objects, self.server.parts
        if "list-type" in query:
            self.send(200, b"<ListBucketResult></ListBucketResult>")
        elif "uploads" in query:
            parts[path] = {}
            self.send(200, b"<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
        elif "partNumber" in query:
            parts[path][int(query["partNumber"][0])] = body
            self.send(200)
        elif self.command == "DELETE":
            del parts[path]
            self.send(204)
        elif self.command == "POST":
            objects[path] = b"".join(part for _, part in sorted(parts.pop(path).items()))
            self.send(200, b"<CompleteMultipartUploadResult><ETag>1</ETag></CompleteMultipartUploadResult>")
        elif self.command == "PUT":
            objects[path] = body
            self.send(200)
        elif path not in objects:
            self.send(404, b"<Error><Code>NoSuchKey</Code></Error>")
        elif asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            start, size = int(asked[1]), len(objects[path])
            end = min(int(asked[2]) + 1, size)
            self.send(206, objects[path][start:end], {"Content-Range": f"bytes {start}-{end - 1}/{size}"})
        else:
            self.send(200, objects[path])

    def send(self, status, body=b"", headers=()):
        self.send_response(status)
        standard = {"Content-Length": len(body), "ETag": "1", "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
        for name, value in (standard | dict(headers)).items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            if self.server.faults.get(self.command) == STALL_IN_BODY:
                self.server.closing.wait()
            elif self.command != "HEAD":
                self.wfile.write(body)
