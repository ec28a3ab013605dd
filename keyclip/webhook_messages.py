"""What every webhook call has in common: it is signed and retried as Standard Webhooks specifies."""

from datetime import UTC, datetime

from standardwebhooks import Webhook

from keyclip.settings import Settings

RETRY_AFTER_S = (5, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600)


def webhook_headers(message_id: str, body: str, settings: Settings) -> dict[str, str]:
    """With a signature, if the settings have a secret."""
    sent_at = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
    }
    if secret := settings.webhook_secret:
        headers["webhook-signature"] = Webhook(secret.get_secret_value()).sign(message_id, sent_at, body)
    return headers


def is_settled_by(status: int) -> bool:
    """Whether there is no point in trying again."""
    return 200 <= status < 300 or status == 410
