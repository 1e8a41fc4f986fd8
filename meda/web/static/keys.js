// "/" goes to the search field.
addEventListener("keydown", (event) => {
  const field = document.getElementById("q");
  if (event.key === "/" && field && event.target !== field && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    field.focus();
    field.select();
  }
});
