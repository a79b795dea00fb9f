require("./main.cjs").run("scope-guard");
