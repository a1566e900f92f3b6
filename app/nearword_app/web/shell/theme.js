// Light or dark: the system's choice, until the user makes their own.

const STORED = "nearword-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const button = document.getElementById("theme");

export const theme = () => localStorage.getItem(STORED) ?? (system.matches ? "dark" : "light");

function apply() {
  document.documentElement.dataset.theme = theme();
  button.ariaPressed = theme() === "dark";
  dispatchEvent(new Event("themechange"));
}

button.addEventListener("click", () => {
  const wantsDark = theme() !== "dark";
  if (wantsDark === system.matches) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, wantsDark ? "dark" : "light");
  apply();
});
system.addEventListener("change", apply);
apply();
