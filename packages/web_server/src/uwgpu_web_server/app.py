"""The app factory."""

from flask import Flask, request
from werkzeug.middleware.proxy_fix import ProxyFix

import uwgpu
from uwgpu.catalog import registry
from uwgpu.hosts.web_build import build
from uwgpu_api_types.http import MAX_BODY_BYTES

from . import site
from .api.problems import handle_errors
from .api.rate_limits import RateLimit, client_of
from .api.routes import blueprint
from .rankings.cache import client
from .service import Service
from .settings import Settings


def create_app(settings: Settings, progress: build.Progress | None = None) -> Flask:
    """The API and the pages. The app holds the database open until `service_of(app).close()`."""
    uploads = RateLimit(settings.rate_limit, "uploads")
    others = RateLimit(settings.read_rate_limit, "requests")
    served = {file: registry.load_file(file) for file in settings.benchmarks}
    service = Service(settings, uwgpu.benchmarks())
    web = build.ensure(settings.benchmarks, progress, settings.download)

    app = Flask(__name__, static_folder=None)
    app.extensions["uwgpu.service"] = service
    app.extensions["web"] = web
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.register_blueprint(blueprint(service, settings.admin_token))
    site.register(app, service.queries, served)
    handle_errors(app)

    @app.before_request
    def count() -> None:
        client.set(client_of(request.remote_addr or ""))
        if request.endpoint != "api.health":
            (uploads if request.endpoint == "api.add_run" else others).count(client.get())

    wrapped = web.middleware(app.wsgi_app)
    if settings.proxies:
        wrapped = ProxyFix(wrapped, x_for=settings.proxies)
    app.wsgi_app = wrapped  # type: ignore[method-assign, assignment]
    return app


def service_of(app: Flask) -> Service:
    service: Service = app.extensions["uwgpu.service"]
    return service
