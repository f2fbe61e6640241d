// The page reads without this script. It adds following a method, enlarging, and moving about.
const all = (selector) => [...document.querySelectorAll(selector)];
const [chooser, enlarged] = ["follow", "enlarged"].map((id) => document.getElementById(id));
document.body.classList.add("live");
chooser.parentElement.hidden = false;

function follow(method) {
  chooser.value = method;
  document.body.classList.toggle("following", method !== "");
  for (const mark of all("[data-method]")) {
    mark.classList.toggle("followed", mark.dataset.method === method);
  }
  for (const part of all("[data-about]")) {
    part.hidden = method !== "" && !part.dataset.about.split(" ").includes(method);
    if (method !== "" && part.matches(".champions")) part.open = !part.hidden;
  }
}

// In a sandboxed frame, such as MLflow's, the browser refuses to follow a link to an anchor.
function jumpTo(id) {
  const target = document.getElementById(id);
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
}

function enlarge(image) {
  const caption = Object.assign(document.createElement("p"), { textContent: image.alt });
  enlarged.replaceChildren(image.cloneNode(), caption);
  enlarged.showModal();
}

chooser.addEventListener("change", () => follow(chooser.value));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const mark = event.target.closest("[data-method]");
  if (enlarged.open) {
    enlarged.close();
  } else if (link) {
    event.preventDefault();
    jumpTo(link.getAttribute("href").slice(1));
  } else if (event.target.matches(".pictures img")) {
    enlarge(event.target);
  } else if (mark && getSelection().isCollapsed) {
    follow(mark.dataset.method === chooser.value ? "" : mark.dataset.method);
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".pictures img")) event.target.click();
});
for (const article of all(".many article")) {
  const show = () => all(".many article").forEach((each) => each.classList.toggle("shown", each === article));
  article.addEventListener("pointerover", show);
  article.addEventListener("focusin", show);
}
