// The files inside the page. A link to one saves it from here, so it works wherever the page goes.
const page = JSON.parse(document.getElementById("explorer-data").textContent);
const parsedTables = new Map();

function unpack(name) {
  const bytes = Uint8Array.from(atob(page.files[name]), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

function readTable(name) {
  if (!parsedTables.has(name)) {
    parsedTables.set(name, unpack(name).text().then((text) => vega.read(text, { type: "csv" })));
  }
  return parsedTables.get(name);
}

async function download(name) {
  const link = document.createElement("a");
  const blob = new Blob([await unpack(name).arrayBuffer()], { type: "application/octet-stream" });
  link.href = URL.createObjectURL(blob);
  link.download = name.split("/").pop();
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

document.addEventListener("click", (event) => {
  const name = event.target.closest("a[data-file]")?.dataset.file;
  if (name && Object.hasOwn(page.files, name)) {
    event.preventDefault();
    download(name);
  }
});
