zones = 3
ports = [443, 8443]
