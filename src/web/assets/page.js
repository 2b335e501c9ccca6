// Conveniences only: every page can be read and searched without this script.
"use strict";

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select, textarea");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const search = document.querySelector("input[type=search]");
  search.focus();
  search.select();
});

async function copy(block) {
  try {
    await navigator.clipboard.writeText(block.textContent);
    return true;
  } catch {
    // Plain http has no clipboard API. If this fails too, the text stays selected.
    getSelection().selectAllChildren(block);
    return document.execCommand("copy");
  }
}

for (const block of document.querySelectorAll(".copyable pre, .prose pre")) {
  if (!block.parentElement.matches(".copyable")) {
    const frame = Object.assign(document.createElement("div"), { className: "copyable" });
    block.replaceWith(frame);
    frame.append(block);
  }
  const button = Object.assign(document.createElement("button"), { textContent: "Copy", ariaLive: "polite" });
  button.addEventListener("click", async () => {
    button.textContent = (await copy(block)) ? "Copied" : "Selected";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  block.after(button);
}

const current = document.querySelector(".diagram [aria-current]");
if (current) {
  const frame = current.closest(".diagram");
  const middle = (element) => element.getBoundingClientRect().left + element.getBoundingClientRect().width / 2;
  frame.scrollLeft += middle(current) - middle(frame);
}

// A page that reloaded itself would move under its reader, so it only says when it is old.
const aged = document.getElementById("aged");
const loaded = Date.now();
if (aged) {
  aged.querySelector("a").addEventListener("click", (event) => {
    event.preventDefault();
    location.reload();
  });
  setInterval(() => (aged.hidden = Date.now() - loaded < 5 * 60 * 1000), 5000);
}
