"""What a request passes through before its route. `api.app` sets the order."""
