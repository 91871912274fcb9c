"""Prometheus metrics. No label names a project, a token or an id, and none tells what the store holds."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

CALLS = Counter("refold_calls", "Tool calls.", ["tool", "outcome"], registry=REGISTRY)
SECONDS = Histogram("refold_call_seconds", "Time in a tool.", ["tool"], registry=REGISTRY)
ACTIVE = Gauge("refold_calls_in_progress", "Calls at work, and board reads that wait.", ["state"], registry=REGISTRY)
FOLDS = Counter("refold_folds", "Outputs folded, or why they passed through.", ["result"], registry=REGISTRY)
RESPONSES = Counter("refold_http_responses", "HTTP responses.", ["status"], registry=REGISTRY)
STORE_UP = Gauge("refold_store_up", "Whether the store can be read.", registry=REGISTRY)
