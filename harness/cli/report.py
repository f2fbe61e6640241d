import harness

from . import options


def report(
    suite: options.Suite,
    profile: options.Profile = None,
    tracking_uri: options.TrackingUri = None,
    out: options.Out = None,
) -> None:
    """Write a suite's report again from the store, running nothing."""
    harness.report(suite, profile=profile, tracking_uri=tracking_uri, out=out)
