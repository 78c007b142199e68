import pytest
from served import WorkbenchThread


@pytest.fixture
def start_workbench():
    servers = []

    def start_workbench(site, *location_arguments):
        servers.append(WorkbenchThread(site, *location_arguments))
        return servers[-1]

    yield start_workbench
    for server in servers:
        server.stop()
