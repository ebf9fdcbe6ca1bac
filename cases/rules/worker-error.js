// @claim possible output "message", "Uncaught Error: lost"
// @claim possible output "Uncaught Error: lost", "message"
const worker = new Worker("_throwing.js");
worker.onmessage = () => console.log("message");
worker.onerror = (event) => {
  console.log(event.message);
  event.preventDefault();
};
