"""`gs://` paths, with the real gcsfs and TensorStore clients and a mock server on loopback."""

import base64
import email
import hashlib
import itertools
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from sentcomp import Compressor

TIME = "2020-01-01T00:00:00.000Z"


class Bucket(ThreadingHTTPServer):
    """One flat bucket, with the part of Cloud Storage's JSON API that those clients use."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.objects, self.uploads = {}, {}  # an object is its content and its generation
        self.generations, self.lock = itertools.count(1), threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # gcsfs hangs up on a race's loser
            super().handle_error(request, client_address)

    def put(self, name, content):
        self.objects[name] = (content, str(next(self.generations)))
        return self.describe(name)

    def describe(self, name):
        content, generation = self.objects[name]
        return {
            **{"kind": "storage#object", "bucket": "mock", "name": name, "size": str(len(content))},
            **{"generation": generation, "metageneration": "1", "updated": TIME},
            **{
                "timeCreated": TIME,
                "md5Hash": base64.b64encode(hashlib.md5(content).digest()).decode(),
            },
        }

    def listing(self, prefix, delimiter):
        items, folders = [], set()
        for name in sorted(name for name in self.objects if name.startswith(prefix)):
            if delimiter and delimiter in name[len(prefix) :]:
                folders.add(name[: name.index(delimiter, len(prefix)) + 1])
            else:
                items.append(self.describe(name))
        return {"kind": "storage#objects", "items": items, "prefixes": sorted(folders)}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments): ...

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            status, content, *headers = self.answer(self.server, body)
        if status >= 400:
            content = {"error": {"code": status, "message": content}}
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for header in [("Content-Length", len(content)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = handle_any

    def answer(self, bucket, body):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if not (match := re.search(r"/v1/b/mock(/o)?/?(.*)", url.path)):
            return 401, "Anonymous caller has no access"
        if not match[1]:
            return 200, {"kind": "storage#bucket", "name": "mock"}
        source, _, copy = match[2].partition("/rewriteTo/b/mock/o/")
        name = unquote(source) or query.get("name")
        generation = bucket.objects.get(name, (b"", "0"))[1]
        if query.get("ifGenerationMatch", generation) != generation:
            return 412, "the generation does not match"
        if url.path.startswith("/upload"):
            return self.upload(bucket, name, query, body)
        if not name:
            return 200, bucket.listing(query.get("prefix", ""), query.get("delimiter"))
        if name not in bucket.objects:
            return 404, "no such object"
        if self.command == "DELETE":
            del bucket.objects[name]
            return 204, b""
        content = bucket.objects[name][0]
        if copy:
            return 200, {"done": True, "resource": bucket.put(unquote(copy), content)}
        if query.get("ifGenerationNotMatch") == generation:
            return 304, b""
        if query.get("alt") != "media":
            return 200, bucket.describe(name)
        headers = [("x-goog-generation", generation), ("x-goog-metageneration", 1)]
        if not (span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            return 200, content, *headers
        start, last = int(span[1]), min(int(span[2] or len(content)), len(content) - 1)
        headers.append(("Content-Range", f"bytes {start}-{last}/{len(content)}"))
        return 206, content[start : last + 1], *headers

    def upload(self, bucket, name, query, body):
        if "upload_id" in query:  # every test file fits one chunk
            return 200, bucket.put(bucket.uploads.pop(query["upload_id"]), body)
        if query["uploadType"] == "resumable":
            number = str(next(bucket.generations))
            bucket.uploads[number] = name or json.loads(body)["name"]
            location = f"{bucket.url}/upload/storage/v1/b/mock/o?upload_id={number}"
            return 200, b"", ("Location", location)
        if query["uploadType"] == "multipart":
            header = f"Content-Type: {self.headers['Content-Type']}\n\n".encode()
            parts = email.message_from_bytes(header + body).get_payload()
            metadata, body = (part.get_payload(decode=True) for part in parts)
            name = json.loads(metadata)["name"]
        return 200, bucket.put(name, body)


@pytest.fixture
def bucket():
    with Bucket() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def on_vm(bucket, launch, tmp_path):
    """Runs commands with every Google client sent to the mock, or left without credentials."""
    environment = {
        "EPATH_USE_TF": "false",
        "STORAGE_EMULATOR_HOST": bucket.url,
        "FSSPEC_GS_TOKEN": "anon",
        "GCSFS_NO_TELEMETRY": "true",
        "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
        "TENSORSTORE_GCS_BACKEND": "gcs",
        "TENSORSTORE_GCS_HTTP_URL": bucket.url,
        "GOOGLE_AUTH_TOKEN_FOR_TESTING": "mock",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "none.json"),
        "NO_GCE_CHECK": "true",
        "GCE_METADATA_ROOT": bucket.url.removeprefix("http://"),
        "no_proxy": "127.0.0.1",
    }

    def run(*commands):
        process = launch(*[a for command in commands for a in ("--then", *command)], **environment)
        output, notices = process.communicate(timeout=600)
        return process.returncode, output, notices

    return run


def test_a_run_in_a_bucket_outlives_its_vm(bucket, on_vm, tiny, finished, losses, sentences):
    # A first VM was killed: it left its lock, and a first checkpoint that it never committed.
    for name in ("sentcomp.json", "vocabulary.json"):
        bucket.put(f"run/{name}", (finished / name).read_bytes())
    bucket.put("run/.lock", b"dead 0")
    bucket.put("run/checkpoints/2/_CHECKPOINT_METADATA", b"{")

    train = ["train", tiny, "--workdir", "gs://mock/run"]
    status, output, notices = on_vm(
        ["train", tiny, "--workdir", "gs://mock/new", "train.steps=1"],
        [*train, "train.steps=2"],
        train,
        ["export", "gs://mock/run", "gs://mock/model", "--precision", "float32"],
        ["compress", sentences, "--model", "gs://mock/run"],
        ["compress", sentences, "--model", "gs://mock/model"],
        ["compress", sentences, "--model", "gs://private/model"],
    )
    assert "resuming from step 2" in notices, notices
    expected = Compressor.load(finished).compress(sentences.read_text().splitlines())
    assert output.splitlines() == [record.compression for record in expected] * 2, notices
    assert status == 2 and "Traceback" not in notices
    assert notices.splitlines()[-1].startswith("sentcomp: cannot reach gs://private/model: Anon")

    records = map(json.loads, bucket.objects["run/metrics.jsonl"][0].splitlines())
    assert [r["loss"] for r in records if r["split"] == "train"] == losses(finished)
    assert "run/.lock" not in bucket.objects
    assert any(name.startswith("new/tensorboard/events.out.tfevents") for name in bucket.objects)
