// Every view works without this. It only makes a form answer as one types or drags.
"use strict";

const pauseAfterTyping = 300;
const pauseAfterDragging = 60;
let pending, timer;

function addressOf(form) {
  const address = new URL(form.getAttribute("action"), location.href);
  for (const [name, value] of new FormData(form)) {
    if (value !== "" || name === "key") address.searchParams.append(name, value);
  }
  return address;
}

// Puts the new result in place of the old, and keeps the field that is being typed in.
function swap(fresh) {
  const active = document.activeElement;
  const scrolled = document.getElementById("rows")?.scrollLeft;
  document.getElementById("result").replaceWith(fresh);
  document.getElementById("rows")?.scrollTo(scrolled, 0);
  if (active.isConnected || !active.id) return;
  const { selectionStart, selectionEnd } = active;
  document.getElementById(active.id)?.replaceWith(active);
  active.focus({ preventScroll: true });
  active.setSelectionRange(selectionStart, selectionEnd);
}

async function refresh(form) {
  const address = addressOf(form);
  pending?.abort();
  const { signal } = (pending = new AbortController());
  form.setAttribute("aria-busy", "true");
  try {
    const page = await (await fetch(address, { signal })).text();
    const fresh = new DOMParser().parseFromString(page, "text/html").getElementById("result");
    if (!fresh) return location.assign(address);
    swap(fresh);
    history.replaceState(null, "", address);
    form.removeAttribute("aria-busy");
  } catch {
    if (!signal.aborted) location.assign(address); // lets the browser say what is wrong
  }
}

const stops = () => document.getElementById("stops").content.textContent.split(",");

// A date that is half typed is not worth a complaint.
const isWhole = (date) => /^(|now|\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?)$/.test(date.trim());

function moveSlider(field) {
  const slider = document.querySelector(`[type=range][data-fills="${field.id}"]`);
  if (!slider) return;
  const isNow = !/^\d/.test(field.value);
  slider.value = isNow ? slider.max : stops().findLastIndex((stop) => stop !== "" && stop <= field.value);
  slider.setAttribute("aria-valuetext", field.value || "now");
}

document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-live]")) return;
  const filled = document.getElementById(target.dataset.fills);
  const isSlider = target.type === "range";
  if (filled) filled.value = isSlider ? stops()[target.value] : target.value;
  clearTimeout(timer);
  const field = filled ?? target;
  if (field.closest(".date")) {
    if (!isWhole(field.value)) return;
    moveSlider(field);
  }
  timer = setTimeout(refresh, filled ? pauseAfterDragging : pauseAfterTyping, target.form);
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-live]")) return;
  event.preventDefault();
  location.assign(addressOf(event.target));
});

document.addEventListener("click", ({ target }) => {
  if (target.type === "date") target.value = document.getElementById(target.dataset.fills).value.slice(0, 10);
});

// Other transactions have other columns to choose from.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-reloads]")) return;
  location.search = new URLSearchParams({ history: target.form.elements.history.value, [target.name]: target.value });
});

document.querySelectorAll(".date > [name]").forEach(moveSlider);
