import java.io.*;
import org.xcsp.parser.callbacks.SolutionChecker;

/** Runs the official checker on each line "path TAB instantiation" of the input, since starting Java is slow. */
public class CheckMany {
    public static void main(String[] args) throws Exception {
        PrintStream verdicts = System.out;
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] fields = line.split("\t");
            ByteArrayOutputStream printed = new ByteArrayOutputStream();
            System.setOut(new PrintStream(printed));
            System.setErr(new PrintStream(printed));
            byte[] answer = ("s SATISFIABLE\nv " + fields[1] + "\n").getBytes();
            try {
                new SolutionChecker(fields[0], new ByteArrayInputStream(answer), null, null, true);
            } catch (Throwable error) {
                System.out.println("ERROR: " + error);
            }
            verdicts.println(printed.toString().replaceAll("\\s+", " ").trim());
        }
    }
}
