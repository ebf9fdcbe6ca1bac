await new Promise((resolve) => setTimeout(resolve));
console.log("slow");
