// Every page works without this. It only saves a step here and there.

// Say so when a page is slow to come.
const busy = document.querySelector(".busy");
let slow;
const waiting = () => (slow = setTimeout(() => (busy.hidden = false), 400));
addEventListener("submit", waiting);
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  const leaves = link && !link.hasAttribute("download") && !link.search.includes("download=");
  if (leaves && !(event.ctrlKey || event.metaKey || event.shiftKey)) waiting();
});
addEventListener("pageshow", () => {
  clearTimeout(slow);
  busy.hidden = true;
});

// Follow long work until it ends.
const working = document.querySelector("[data-working]");
async function follow() {
  const reply = await fetch(location.href);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const now = page.querySelector("[data-working]");
  if (!now) return location.reload();
  if (now.innerHTML !== working.innerHTML) working.replaceChildren(...now.childNodes);
  follow();
}
if (working) follow();

// Show only the settings of the chosen method.
const method = document.querySelector("select[name=method]");
function showSettings() {
  for (const control of document.querySelectorAll("[data-methods]")) {
    control.hidden = !control.dataset.methods.split(" ").includes(method.value);
    for (const input of control.querySelectorAll("[name]")) input.disabled = control.hidden;
  }
}
if (method) {
  method.addEventListener("change", showSettings);
  showSettings();
}

// Keep the editor's preview up to date.
const beside = document.querySelector("[data-beside]");
let typing, latest;
beside?.closest("form").addEventListener("input", ({ currentTarget: form }) => {
  clearTimeout(typing);
  typing = setTimeout(async () => {
    const body = (latest = new FormData(form));
    body.set("step", "beside");
    const reply = await fetch(form.getAttribute("action"), { method: "POST", body });
    const html = await reply.text();
    if (reply.ok && body === latest) beside.innerHTML = html;
  }, 250);
});
