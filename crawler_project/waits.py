"""The long waits that no setting changes, in seconds. Read them as `waits.LEASE`, so that a test can shorten one."""

LEASE = 15.0  # after which a killed worker's URLs return to the frontier
ROBOTS = 17.0  # for robots.txt, so that a host which never answers is given up within 20 s
UNKNOWN_HOST = 7.0  # for a host that is down and has never answered usefully
WATCH = 10.0  # between two looks at which of the app's crawls are due
