"""A temporary Pelican site, with methods that run builds and commands in subprocesses."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOPICS = {
    "Baking": "dough flour oven yeast crust loaf knead butter sugar pastry rye proof crumb salt",
    "Python": "function module import class decorator iterator exception tuple lambda pip script",
    "Cycling": "saddle pedal chain gear tyre brake climb helmet spoke puncture lane descent ride",
    "Birds": "wren nest feather beak flock migrate song wing heron finch perch binoculars",
    "Pottery": "clay kiln glaze wheel slip bisque mug trim porcelain fettle",
}
FILLER_WORDS = "the a and then with today I was very after some more it we again this good"
INJECTION_TEXT = "</script><img src=x onerror=alert(1)> $(id) 'q' \"d\" {{7*7}}"
CATEGORY_SIZES = {"Baking": 12, "Python": 9, "Cycling": 6, "Birds": 3}
SETTINGS = {
    "PATH": "content",
    "TIMEZONE": "UTC",
    "PLUGINS": ["nbcategory"],
    "THEME": "simple",
    "FEED_ALL_ATOM": None,
    "CATEGORY_FEED_ATOM": None,
    "AUTHOR_FEED_ATOM": None,
    "AUTHOR_FEED_RSS": None,
    "TRANSLATION_FEED_ATOM": None,
}
# Runs the CLI, and executes the statement in braces before the Nth atomic rename.
INTERRUPTED_CLI_TEMPLATE = """
import os, sys
from pelican_nbcategory.cli import main
remaining_count = int(sys.argv[1])
def interrupt_rename(event, arguments):
    global remaining_count
    if event == "os.rename" and ".nbcategory-" in str(arguments[0]):
        remaining_count -= 1
        if remaining_count <= 0:
            {}
sys.addaudithook(interrupt_rename)
sys.exit(main(sys.argv[2:]))
"""


def generate_text(topic, seed=0, length=60):
    rng = random.Random(f"{topic}{seed}")
    return " ".join(rng.choices(f"{TOPICS[topic]} {FILLER_WORDS}".split(), k=length)) + "."


def run_process(command, cwd, status=0, stdin="", env=None, **options):
    # This environment's scripts come first, as if it were activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"} | (env or {})
    process = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        input=stdin,
        env=env,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        **options,
    )
    assert status is None or process.returncode == status, process.stdout + process.stderr
    return process


class Blog:
    def __init__(self, root, **settings):
        self.root, self.content = root, root / "content"
        self.content.mkdir(parents=True)
        self.settings = dict(SETTINGS)
        self.configure(**settings)

    def configure(self, code="", **settings):
        self.settings |= settings
        lines = [f"{key} = {value!r}\n" for key, value in self.settings.items()]
        (self.root / "pelicanconf.py").write_text("".join(lines) + code, "utf-8")

    def write_file(self, path, text):
        file = self.content / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def write_post(self, path, topic, category=None, body=None, **header):
        fields = {
            "Title": f"On {generate_text(topic, path, 3)} {Path(path).stem}",
            "Date": "2024-01-01",
        }
        fields |= {} if category is None else {"Category": category}
        fields |= {key.replace("_", "-").title(): value for key, value in header.items()}
        lines = "".join(f"{key}: {value}\n" for key, value in fields.items())
        return self.write_file(
            path, f"{lines}\n{generate_text(topic, path) if body is None else body}\n"
        )

    def write_posts(self, sizes=CATEGORY_SIZES, use_directories=False):
        for topic, size in sizes.items():
            for number in range(size):
                name = f"{topic.lower()}{number}.md"
                self.write_post(
                    f"{topic}/{name}" if use_directories else name,
                    topic,
                    None if use_directories else topic,
                )
        return self

    def run_cli(self, *arguments, cwd=None, **options):
        command = [sys.executable, "-m", "pelican_nbcategory", *arguments]
        process = run_process(command, cwd or self.root, **options)
        assert "Traceback" not in process.stderr
        return process

    def build(self, *arguments, **options):
        return self.run_pelican("content", *arguments, **options)

    def run_pelican(self, *arguments, **options):
        return run_process([sys.executable, "-m", "pelican", *arguments], self.root, **options)

    def run_audit(self, *arguments):
        return json.loads(self.run_cli("audit", "--format", "json", *arguments).stdout)

    def read_saved_audit(self):
        return json.loads((self.root / ".nbcategory/audit.json").read_bytes())

    def audit_posts(self, *arguments):
        return index_by_path(self.run_audit(*arguments))


def index_by_path(audit):
    return {post["path"]: post for post in audit["posts"]}


def snapshot_directory(directory):
    files = (file for file in directory.rglob("*") if file.is_file())
    return {file.relative_to(directory).as_posix(): file.read_bytes() for file in files}
