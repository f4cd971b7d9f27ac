// The page: sign in, follow the fleet, and show the session named in the address.
import { follow, token } from "./api.js";
import { showApprovals } from "./approvals.js";
import { $, notice } from "./dom.js";
import { Fleet, showFleet } from "./fleet.js";
import { showSession } from "./session.js";

let fleet = new Fleet();
let following;

function render() {
  const id = new URLSearchParams(location.hash.slice(1)).get("session");
  const session = fleet.sessions.get(id);
  const waiting = fleet.approvals.length;
  document.title = waiting ? `(${waiting}) construct` : "construct";
  document.body.classList.toggle("open", Boolean(session));
  $("back").dataset.waiting = fleet.approvals.filter((a) => a.session !== id).length || "";
  showFleet(fleet, id);
  showApprovals($("approvals"), fleet.approvals, fleet);
  showApprovals($("own-approvals"), fleet.approvals.filter((a) => a.session === id), fleet);
  showSession(session);
}

function signedIn(yes) {
  following?.abort();
  $("login").hidden = yes;
  $("app").hidden = !yes;
  if (!yes) return;
  following = new AbortController();
  follow("v1/fleet", following.signal, {
    opened: () => notice(""),
    dropped: () => notice("The connection to construct is lost. Reconnecting…", true),
    item(update) {
      fleet.apply(update);
      render();
    },
  });
}

function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  token.set(given);
  history.replaceState(null, "", location.pathname);
  return true;
}

$("login").onsubmit = (event) => {
  event.preventDefault();
  token.set(event.target.token.value.trim());
  signedIn(true);
};
addEventListener("unauthorized", () => {
  fleet = new Fleet();
  render();
  signedIn(false);
  notice("That token is not the right one.");
});
addEventListener("hashchange", () => (takeToken() ? signedIn(true) : render()));
setInterval(render, 10000); // for the ages

takeToken();
signedIn(Boolean(token.get()));
