let orders = 0;
buy.addEventListener("click", () => {
  buy.classList.add("done");
  console.log(`order ${++orders} of item ${code.value}`);
});
