"""Hand QGIS's proxy settings to programs that know nothing of QGIS."""

from __future__ import annotations

from urllib.parse import quote, urlsplit

from qgis.core import QgsNetworkAccessManager, QgsSettings


def proxy_variables() -> dict[str, str]:
    """Return the variables that pip and Python's libraries read. Call it in the main thread."""
    if not QgsSettings().value("proxy/proxyEnabled", False, bool):
        return {}
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.fallbackProxy()  # With any stored credentials filled in.
    if not proxy.hostName():
        return {}  # The system's proxy, which Python finds for itself.
    scheme = "socks5h" if proxy.type() == proxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    address = f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
    direct = ",".join(urlsplit(own).hostname or own for own in manager.noProxyList() if own)
    found = {"http_proxy": address, "https_proxy": address} | (
        {"no_proxy": direct} if direct else {}
    )
    return found | {name.upper(): value for name, value in found.items()}
