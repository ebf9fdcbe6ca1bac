// @claim output "write a", "wrote a", "write b", "wrote b", "close", "piped"
const letters = new ReadableStream({
  start(controller) {
    for (const letter of "ab") controller.enqueue(letter);
    controller.close();
  },
});
const slow = new WritableStream({
  async write(letter) {
    console.log("write", letter);
    await new Promise((resolve) => setTimeout(resolve, 10));
    console.log("wrote", letter);
  },
  close: () => console.log("close"),
});
letters.pipeTo(slow).then(() => console.log("piped"));
