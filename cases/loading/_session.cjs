let token;

exports.token = async () => {
  if (!token) {
    console.log("log in");
    token = await fetch("/login");
  }
  return token;
};
