// @respond /data 500 oops
// @respond /data error
// @claim possible output "fulfilled 500"
// @claim possible output "rejected TypeError"
fetch("/data").then(
  (response) => console.log("fulfilled", response.status),
  (error) => console.log("rejected", error.name),
);
