const contents = document.getElementById("contents");
const wide = matchMedia("(min-width: 76rem)");
const fold = () => { contents.open = wide.matches; };
wide.addEventListener("change", fold);
contents.querySelector("ol").addEventListener("click", fold);
fold();

for (const button of document.querySelectorAll("button.pause")) {
  const reel = button.closest("figure").querySelector("svg");
  const play = (on) => {
    on ? reel.unpauseAnimations() : reel.pauseAnimations();
    button.textContent = on ? "Pause" : "Play";
  };
  button.hidden = false;
  button.addEventListener("click", () => play(reel.animationsPaused()));
  addEventListener("load", () => play(!matchMedia("(prefers-reduced-motion: reduce)").matches));
}

// A link to folded settings unfolds them.
const unfold = () => document.querySelector("details:target")?.setAttribute("open", "");
addEventListener("hashchange", unfold);
unfold();
