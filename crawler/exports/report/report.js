// The filter keeps the passages that hold every typed word, in their text or in their source's header.
const filter = document.getElementById("filter");
const shown = document.getElementById("shown");
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f\u064b-\u065f]/g, "").toLowerCase();
const textOf = (parent, selector) => [...parent.querySelectorAll(selector)].map((part) => part.textContent).join(" ");
let sources; // indexed at the first keystroke, so that a long report opens quickly

function index() {
  return [...document.querySelectorAll("article")].map((article) => {
    const header = textOf(article, "h3, header .address, time");
    const passages = [...article.querySelectorAll(".passage")].map((element) => ({
      element,
      text: fold(`${header} ${textOf(element, "blockquote, .heading")}`),
    }));
    return { article, passages };
  });
}

filter.addEventListener("input", () => {
  sources ??= index();
  const words = fold(filter.value).split(/\s+/).filter(Boolean);
  let kept = 0;
  let all = 0;
  for (const { article, passages } of sources) {
    const before = kept;
    for (const { element, text } of passages) {
      element.hidden = !words.every((word) => text.includes(word));
      kept += !element.hidden;
    }
    all += passages.length;
    article.hidden = kept === before;
  }
  shown.value = words.length ? `${kept.toLocaleString("en")} of ${all.toLocaleString("en")}` : "";
});

filter.parentElement.hidden = !document.querySelector("article");
