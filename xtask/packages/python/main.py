from svix import Svix, heading

print(heading(Svix().application.create(name="made").name))
