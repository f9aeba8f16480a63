// package_test.go starts the servers, and runs these against the installed package. They share one proxy, so in turn.

import "./lobby.test.js";
import "./player.test.js";
import "./server.test.js";
import "./webhook.test.js";
