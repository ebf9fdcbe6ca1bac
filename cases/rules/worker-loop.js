// @expect blocking-loop
// @claim eventually "the page goes on"
new Worker("_spinning.js").onmessage = () => setTimeout(() => console.log("the page goes on"));
