"""The workbench in a thread or in a process, and a plain HTTP client for it."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import threading
from urllib.parse import urlsplit

from pelican_nbcategory.application.review import ReviewSession
from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.generators.detection import locate_site
from pelican_nbcategory.web.server import WorkbenchServer
from pelican_nbcategory.web.workbench import Workbench


def open_session(site, *location_arguments):
    return ReviewSession(Workspace(locate_site(site.root, *location_arguments)))


class WorkbenchClient:
    def __init__(self, url):
        self.url = url
        self.host, self.root_path = urlsplit(url)[1:3]

    def send_request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=120)
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def get_resource(self, name, **headers):
        return self.send_request("GET", self.root_path + name, **headers)

    def post_json(self, name, content, **headers):
        headers = {"Origin": f"http://{self.host}"} | headers
        return self.send_request("POST", self.root_path + name, json.dumps(content), **headers)

    def submit_decision(self, action, **fields):
        status, text = self.post_json("decide", {"action": action, "revision": 0} | fields)
        assert status == 200, text
        return json.loads(text)


class WorkbenchThread(WorkbenchClient):
    def __init__(self, site, *location_arguments):
        self._server = WorkbenchServer(Workbench(open_session(site, *location_arguments)))
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        super().__init__(self._server.url)

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


class WorkbenchProcess(WorkbenchClient):
    def __init__(self, site, *arguments, browser="true"):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "pelican_nbcategory", "review", "--web", *arguments],
            cwd=site.root,
            env=os.environ | {"BROWSER": browser},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            # A shell starts background jobs with SIGINT ignored, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        super().__init__(re.search(r"http://\S+", self.process.stdout.readline())[0])
        self.startup_message = self.process.stdout.readline()

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=60)[0]

    def stop(self):
        self.process.kill()
        self.process.wait()
