require("./main.cjs").run("dispatch");
