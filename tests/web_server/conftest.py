import pytest

from support.server import ADMIN_TOKEN, UNLIMITED, Server
from uwgpu_api_types.http import RecentQuery
from uwgpu_web_server.app import create_app, service_of
from uwgpu_web_server.settings import Settings
from uwgpu_web_server.storage.rows import Access


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One real process for the tests that mind only their own runs."""
    db = tmp_path_factory.mktemp("shared") / "results.duckdb"
    with Server(db, *UNLIMITED, "--admin-token", ADMIN_TOKEN) as server:
        yield server
        assert "Traceback" not in server.log


class Api:
    """The app in this process, for tests of what it answers rather than of how it runs."""

    def __init__(self, app):
        self.client, self.service = app.test_client(), service_of(app)

    def post(self, run, **options):
        return self.client.post("/api/v1/runs", json=run, **options)

    def share(self, *runs):
        """Returns the last receipt."""
        replies = [self.post(run) for run in runs]
        assert {reply.status_code for reply in replies} == {201}, replies[-1].text
        return replies[-1].json

    def get(self, path, status=200, **query):
        reply = self.client.get(f"/api/v1{path}", query_string=query)
        assert reply.status_code == status, reply.text
        return reply.json

    def stats(self, name="buffer-to-buffer", **query):
        return self.get(f"/benchmarks/{name}/stats", **query)

    def clear(self):
        for run in self.service.queries.recent(RecentQuery(limit=200)).runs:
            self.service.delete(run.id, Access(admin=True))

    def download(self, kind, **query):
        with self.client.get(f"/api/v1/export.{kind}", query_string=query) as reply:
            assert reply.status_code == 200, reply.text
            return reply.data


@pytest.fixture(scope="session")
def _app(tmp_path_factory):
    db = tmp_path_factory.mktemp("app") / "results.duckdb"
    settings = Settings(db=db, rate_limit="off", read_rate_limit="off", download=False)
    app = create_app(settings)
    yield app
    service_of(app).close()


@pytest.fixture
def api(_app):
    """An app with no runs."""
    made = Api(_app)
    yield made
    made.clear()
