import { Svix, heading } from "svix";

void new Svix().application.create({ name: "made" }).then((made) => {
  console.log(heading(made.name));
});
