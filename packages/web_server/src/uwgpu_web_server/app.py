"""The app factory."""

from flask import Flask, Response, request
from werkzeug.middleware.proxy_fix import ProxyFix

import uwgpu
from uwgpu import registry
from uwgpu_api_types.http import MAX_BODY_BYTES

from .api.problems import handle_errors
from .api.rate_limits import RateLimit, client_of
from .api.routes import blueprint
from .queries.cache import client
from .settings import Settings
from .store import Store

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}
"""On every reply that does not set its own."""


def create_app(settings: Settings) -> Flask:
    """The API and the pages. The app holds the database open until `store_of(app).close()`."""
    uploads = RateLimit(settings.rate_limit, "uploads")
    others = RateLimit(settings.read_rate_limit, "requests")
    for file in settings.benchmarks:
        registry.load_file(file)
    store = Store(settings, uwgpu.benchmarks())

    app = Flask(__name__, static_folder=None)
    app.extensions["uwgpu.store"] = store
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.register_blueprint(blueprint(store, settings.admin_token))
    handle_errors(app)

    @app.before_request
    def count() -> None:
        client.set(client_of(request.remote_addr or ""))
        endpoint = request.endpoint or ""
        if endpoint != "api.health" and not endpoint.endswith("static"):
            (uploads if endpoint == "api.add_run" else others).count(client.get())

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    if settings.proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=settings.proxies)  # type: ignore[method-assign]
    return app


def store_of(app: Flask) -> Store:
    store: Store = app.extensions["uwgpu.store"]
    return store
