// An upload that was cancelled may have been sent in full.
// @claim possible "sent" before "failed AbortError"
// @respond /upload 200 {"ok":true}
// @respond /upload 500 oops
function upload(file, { onProgress, signal }) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    const body = new FormData();
    body.append("file", file, file.name);
    xhr.open("POST", "/upload");
    xhr.responseType = "json";
    xhr.timeout = 5000;
    xhr.upload.onprogress = (e) => e.lengthComputable && onProgress(Math.round((100 * e.loaded) / e.total));
    xhr.upload.onload = () => console.log("sent");
    xhr.onload = () => (xhr.status < 300 ? resolve(xhr.response) : reject(new Error(`HTTP ${xhr.status}`)));
    xhr.onerror = xhr.ontimeout = (e) => reject(new Error(e.type));
    xhr.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => xhr.abort(), { once: true });
    xhr.send(body);
  });
}
const file = new File(["hello ", "world"], "a.txt", { type: "text/plain" });
const cancel = new AbortController();
const timer = setTimeout(() => cancel.abort(), 25);
upload(file, { signal: cancel.signal, onProgress: (p) => console.log("progress", p) })
  .then((r) => console.log("done", r.ok), (e) => console.log("failed", e.name === "Error" ? e.message : e.name))
  .finally(() => clearTimeout(timer));
