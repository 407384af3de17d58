"""The walk-through of docs/production.md: a slow request leaves a dump that shows its cause."""

import json
import os
import unittest

from shop import get, need, open_shop


class SlowRequestTest(unittest.TestCase):
    def setUp(self):
        self.program = need(os.environ["RECFN_SHOP"])

    def test_the_dump_names_the_scope_and_the_customer(self):
        with open_shop(self.program) as shop:
            self.assertGreater(shop.order_time(0), 0.01)
            path, _, reason = shop.next_line().partition(": ")
            events = json.loads((shop.folder / path).read_text())["traceEvents"]
        self.assertIn("request", reason)
        scopes = [event for event in events if "dur" in event]
        query = next(scope for scope in scopes if scope["name"] == "dearest orders")
        self.assertEqual(query["args"]["customer"], 0)
        self.assertIn("step", [scope["name"] for scope in scopes])

    def test_a_bad_request_is_refused_and_the_service_ends_cleanly(self):
        with open_shop(self.program) as shop:
            self.assertEqual(get(shop.port, "/orders?customer=x")[0].status, 400)
        self.assertEqual(shop.process.returncode, 0)
