import Svix

print(heading(try await Svix().application.create(name: "made").name))
