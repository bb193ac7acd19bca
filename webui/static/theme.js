// Not a module, so that it runs before the first paint and the page never flashes.
for (const name of ["theme", "accent"]) {
  const choice = JSON.parse(localStorage.getItem(`wick.${name}`));
  if (choice) document.documentElement.dataset[name] = choice;
}
