// Setting a timer does not wait for it.
// @expect blocking-loop
let ready = false;
while (!ready) setTimeout(() => (ready = true), 100);
