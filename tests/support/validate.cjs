// Exits with 1, and prints the first error of each file, if Khronos's validator finds any.
const fs = require("fs");
const path = require("path");
const validator = require("gltf-validator");

(async () => {
  for (const file of process.argv.slice(2)) {
    const beside = async (uri) => new Uint8Array(fs.readFileSync(path.join(path.dirname(file), decodeURIComponent(uri))));
    const { issues } = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), { externalResourceFunction: beside });
    const error = issues.messages.find((message) => message.severity === 0);
    if (error) {
      console.log(file, error.pointer, error.message);
      process.exitCode = 1;
    }
  }
})();
